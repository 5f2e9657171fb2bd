-- Allows the write.
BEGIN
  RETURN NULL;
END
