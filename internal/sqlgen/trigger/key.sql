-- The columns that identify a row under an identity: NULL for FULL, and none if no index can serve.
BEGIN
  RETURN CASE WHEN kind <> 'f' THEN ARRAY(
    SELECT attname FROM pg_attribute WHERE attrelid = subject AND attnum = ANY ((
      SELECT (indkey::int2[])[0:indnkeyatts - 1] FROM pg_index
      WHERE indrelid = subject AND (kind = 'd' AND indisprimary OR kind = 'i' AND indisreplident)
        AND indisvalid AND indislive AND indimmediate LIMIT 1)::int2[])) END;
END
