psql -c 'ALTER ROLE app NOLOGIN' "$OLD"
psql -c "SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity WHERE usename = 'app'" "$OLD"

# A mark in the WAL that comes after the application's last commit.
mark=$(psql -XAt -c "SELECT pg_logical_emit_message(true, 'upgrade', 'last write')" "$OLD")
passed="SELECT confirmed_flush_lsn >= '$mark' FROM pg_replication_slots WHERE slot_name = 'upgrade'"
until [ "$(psql -XAt -c "$passed" "$OLD")" = t ]; do sleep 1; done
