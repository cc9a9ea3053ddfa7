-- A script that drops every temporary table and view that was made from "chosen".
SELECT ifnull(group_concat('DROP ' || type || ' temp.' || name, ';'), '') AS script
FROM sqlite_temp_master
WHERE type IN ('table', 'view') AND name NOT IN ('chosen', 'chosen_problems', 'options', 'all_chosen', 'facets')
