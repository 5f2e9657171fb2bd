SELECT pubname,
       (SELECT string_agg(quote_ident(attname), ', ' ORDER BY attnum)
          FROM pg_attribute
         WHERE attrelid = prrelid AND attnum = ANY (prattrs)) AS column_list,
       pg_get_expr(prqual, prrelid) AS row_filter
  FROM pg_publication_rel
  JOIN pg_publication p ON p.oid = prpubid
 WHERE prrelid = 'sales.customers'::regclass;
