-- Collectives with no other GPU work beside them take 10%. A fix could remove that time.
--
-- @order 60
INSERT INTO found(bar, kind, share, message, fix, advice)
SELECT bar, 'communication-bound', share,
    printf('Communication that computation does not hide takes %s of %s', percent(share), span),
    'with it hidden',
    'Overlap collectives with computation, accumulate gradients over more batches, or compress them.'
FROM (SELECT *, share(exposed_communication, total) AS share FROM gpu_subjects)
WHERE share >= 0.1
