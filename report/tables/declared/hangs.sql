-- A row for each thread of a run that ended in a [hang](live.md#hangs), as it stood when the stacks were last kept.
--
-- @order 156
-- @needs hung
-- @part
-- @column thread         text     The thread.
-- @column lead           boolean  Whether it had been doing the process's work.
-- @column state          text     `running`, `stopped`, or why it waited: a cause of the table `waits`.
-- @column operation      text     The innermost that was open.
-- @column file           text     The file of the innermost line of [own code](model.md#own-code).
-- @column line           integer  That line.
-- @column stack          text     Frames such as `name (file:line)`, root first, joined by `;`. Empty if it is not known.
-- @column step           integer  The job's last step.
-- @column start_seconds  seconds  When that was made, from the start of the run.
-- @column seconds        seconds  For how long there had been no progress when the stack was kept.
SELECT position, thread, is_lead AS lead, state, operation, file, line, stack, steps AS step,
    since_ns - run_list.start_ns AS start_seconds, time_ns - since_ns AS seconds
FROM hung CROSS JOIN run_list ON run_list.id = run_id
ORDER BY position, is_lead DESC, hung.id
