-- Other work on the host takes 20% with the GPU idle, and both the kernels and the gaps between them average under 200 µs.
-- A fix could remove that time. It gives way to lines and causes that explain half of it, outside the backend.
--
-- @order 30
INSERT INTO found(bar, kind, share, message, fix, advice)
SELECT bar, 'launch-bound', share(host_ns, total),
    printf('The job is launch-bound: the GPU idles for %s of %s between %s that average %s',
        percent(share(host_ns, total)), span, counted(kernels, 'kernel'), duration(kernel_ns / kernels)),
    'with the GPU kept fed',
    printf('Use larger batches%s, or replay the step as a CUDA graph.',
        iif(is_compiled, '', ', fuse operations (torch.compile)'))
FROM gpu_subjects
JOIN (SELECT bar, total(ns) AS host_ns FROM spent WHERE resource = 'CPU' AND activity = 'other' GROUP BY bar) USING (bar)
JOIN (SELECT bar, total(count) AS kernels, total(ns) AS kernel_ns, max(kernel GLOB 'triton_*') AS is_compiled
    FROM launched GROUP BY bar) USING (bar)
-- Dispatching one kernel from Python costs tens of microseconds. Longer gaps have another cause.
WHERE share(host_ns, total) >= 0.2 AND kernels >= 20 AND max(host_ns, kernel_ns) / kernels < 200e3
    AND host_ns > 2 * (SELECT total(ns) FROM explained
        WHERE bar = gpu_subjects.bar AND activity = 'other' AND category NOT IN ('Backend', 'Blocked'))
