-- The bars that have a finding over time. Only a report fills it, so that rls-plot need not wait for the findings.
CREATE TEMP TABLE bars_with_trends(bar INTEGER PRIMARY KEY);
