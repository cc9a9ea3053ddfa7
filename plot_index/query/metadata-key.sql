-- The key of the metadata that the column ?1 shows, in any letter case. Keys past the limit of columns go by their own name.
SELECT key FROM metadata_columns WHERE lower(name) = ?1
UNION ALL
SELECT key FROM run_metadata WHERE lower(key) = ?1 AND key NOT IN (SELECT key FROM metadata_columns)
LIMIT 1
