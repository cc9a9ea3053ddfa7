-- Where the chosen runs start, and the table for the span of the wanted steps: see window-steps.sql.
CREATE TEMP TABLE run_starts(run_id INTEGER PRIMARY KEY, run_start_ns);
INSERT INTO run_starts
SELECT id, start_ns FROM run_list WHERE id IN (SELECT run_id FROM chosen);

-- Where the first wanted step begins or the last one ends, if the index has it only in a group.
CREATE TEMP TABLE exact_steps(position INTEGER, first_ns, last_ns);
CREATE INDEX exact_steps_by_position ON exact_steps(position);

CREATE TEMP TABLE step_spans(run_id INTEGER, process TEXT, first_ns, last_ns);
CREATE INDEX step_spans_by_process ON step_spans(run_id, process);
CREATE INDEX chosen_by_unit ON chosen(unit);
