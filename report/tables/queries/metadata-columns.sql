-- The columns that a table gets with @metadata. One is numeric if all its values are: "integer" < "real" < "text".
SELECT key, name, max(typeof(value)) AS type
FROM run_metadata JOIN metadata_columns USING (key)
WHERE run_id IN (SELECT run_id FROM chosen)
GROUP BY key
