pg_dump --data-only --table 'partman.part_config*' --file partman.sql "$OLD"
psql -X -v ON_ERROR_STOP=1 --single-transaction --file partman.sql "$NEW"
