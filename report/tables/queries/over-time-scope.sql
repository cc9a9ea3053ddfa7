-- How much of the chosen runs "over_time" holds, and whether one of them is long. Each count but that of the pairs is the
-- greatest of those that it holds.
--
-- @needs over-time
-- @column is_long      boolean
-- @column pairs        integer
-- @column all_pairs    integer
-- @column bars         integer
-- @column all_bars     integer
-- @column members      integer
-- @column all_members  integer
WITH shown AS MATERIALIZED (SELECT * FROM timed_bars WHERE bar IN (SELECT bar FROM over_time))
SELECT max(is_long) AS is_long, max(pair_number) AS pairs, (SELECT max(pair_number) FROM timed_bars) AS all_pairs,
    max(bar_number) AS bars,
    (SELECT max(bar_number) FROM timed_bars WHERE pair_number IN (SELECT pair_number FROM shown)) AS all_bars,
    (SELECT max(members) FROM over_time) AS members, (SELECT max(all_members) FROM over_time) AS all_members
FROM shown
