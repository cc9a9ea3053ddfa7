-- Fills the table of bars-with-trends.sql.
--
-- @needs found
INSERT INTO bars_with_trends
SELECT DISTINCT bar FROM found WHERE bar NOT NULL AND kind IN ('slowing', 'spike', 'memory-growth', 'hang');
