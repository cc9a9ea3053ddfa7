-- The stacks of a typical run, as named-stacks.sql names them. Times are nanoseconds.
--
-- @needs typical named-stacks
CREATE TEMP TABLE typical_stacks AS
SELECT bar, thread, operation, category, wait, holder, is_lead, is_native, file, line, function,
    began, is_direct, max(calls_workers) AS calls_workers, max(runs_loop) AS runs_loop, spot, spot_callee,
    own_name, library_name, total(weight * ns) AS ns
FROM typical CROSS JOIN named_stacks USING (position)
GROUP BY bar, thread, operation, category, wait, holder, is_lead, is_native, file, line, function,
    began, is_direct, spot, spot_callee;
CREATE INDEX typical_stacks_by_bar ON typical_stacks(bar);
