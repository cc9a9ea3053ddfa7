-- How often the category changed.
--
-- @order 140
-- @part
-- @column operation      text     The operation that was open.
-- @column from_category  text     The category before.
-- @column to_category    text     The category after.
-- @column count          integer  How often.
SELECT position, operation, source AS from_category, target AS to_category, count
FROM chosen CROSS JOIN transitions USING (part)
WHERE shown
ORDER BY position, count DESC, transitions.id
