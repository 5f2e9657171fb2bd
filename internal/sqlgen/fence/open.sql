-- {{.Record}}
BEGIN
  RETURN NULL;
END
