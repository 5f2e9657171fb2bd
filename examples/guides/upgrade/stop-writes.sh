psql -c 'ALTER ROLE app NOLOGIN' "$OLD"
psql -c "SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity WHERE usename = 'app'" "$OLD"
