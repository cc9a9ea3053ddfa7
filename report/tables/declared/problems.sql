-- All that was dropped, repaired or doubted, with a row for each file and kind.
--
-- @order 180
-- @whole
-- @column file     text     The file.
-- @column place    text     Where in it the first case is.
-- @column kind     text     See [model.md](model.md#what-is-missing-or-doubted) and [formats.md](formats.md).
-- @column count    integer  How many cases there are.
-- @column message  text     What happened, and what rls did about it.
SELECT file, place, kind, count, message
FROM chosen_problems
ORDER BY kind != 'unusable', file, id
