-- The largest operation takes 10%, and no kind above explains most of it. A fix could remove that operation.
--
-- @order 200
WITH operations AS (
    SELECT bar, operation, total(ns) AS ns, max(ns) AS category_ns, category FROM (
        SELECT bar, operation, category, total(ns) AS ns FROM spent WHERE operation != '(none)'
        GROUP BY bar, operation, category)
    GROUP BY bar, operation),
largest AS (
    SELECT bar, has_gpu, operation, category, share(max(ns), total) AS share, share(category_ns, total) AS category_share
    FROM operations CROSS JOIN subjects USING (bar) GROUP BY bar)
INSERT INTO found(bar, kind, share, message, fix, advice)
SELECT bar, 'largest-operation', share,
    printf('The largest operation, %s, takes %s of the run%s', quoted(operation), percent(share),
        iif(category = 'Untraced', '', printf(', with %s in %s', percent(category_share), category))),
    'without it',
    'Annotate its steps as operations to see further.'
FROM largest
WHERE share >= 0.1
    AND NOT EXISTS (SELECT 1 FROM found WHERE bar = largest.bar AND (has_gpu OR share > 0.75 * largest.share))
