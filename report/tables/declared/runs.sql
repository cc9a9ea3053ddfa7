-- A row for each part of a run: a process on a machine, in one phase.
--
-- @order 20
-- @whole
-- @part
-- @column format               text     The kind of file that it was read from.
-- @column status               text     `ok`, or how the run failed. A failed run enters no mean.
-- @column wall_seconds         seconds  The part's wall time.
-- @column gpu_busy_seconds     seconds  The union of its GPU work.
-- @column gpu_compute_seconds  seconds  The same without collectives.
-- @column steps                integer  Its marked steps.
-- @column events               integer  The events that were read.
-- @metadata
-- @column role                 text     `driver`, `rank`, `worker` or `helper`. A helper enters no figure, mean or finding.
-- @column title                text     What a person would call the process, such as its script.
-- @column rank                 integer  Its rank in a distributed job.
SELECT position, format, status, wall_ns AS wall_seconds, gpu_busy_ns AS gpu_busy_seconds,
    gpu_compute_ns AS gpu_compute_seconds, steps, events, role, title, rank
FROM chosen
WHERE shown
ORDER BY position
