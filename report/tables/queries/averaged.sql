-- The processes of a typical run that are the mean of several, and what those are: "ranks" or "workers".
--
-- @needs typical
-- @column workload  text
-- @column config    text
-- @column process   text
-- @column averaged  text
SELECT workload, config, process, role || 's' AS averaged FROM bars WHERE NOT is_single AND role IN ('rank', 'worker')
