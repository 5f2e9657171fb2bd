SET default_transaction_read_only TO off;
SELECT format('DROP EVENT TRIGGER %I', evtname)
FROM pg_event_trigger JOIN pg_proc p ON p.oid = evtfoid
WHERE pronamespace = to_regnamespace('pgrepl') \gexec
