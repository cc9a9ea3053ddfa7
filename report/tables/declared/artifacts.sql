-- The files of RL-Scope's own analysis.
--
-- @order 170
-- @part
-- @column overlap_type      text  Such as `ResourceOverlap` or `CategoryOverlap`.
-- @column resource_overlap  text  The resources that the file is about.
-- @column operation         text  The operation that it is about.
-- @column device            text  The device that it is about.
-- @column path              text  The file.
SELECT position, overlap_type, resource_overlap, operation, device, artifacts.path
FROM chosen CROSS JOIN artifacts USING (part)
ORDER BY position, artifacts.id
