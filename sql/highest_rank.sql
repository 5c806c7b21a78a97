-- The highest rank among the entries of series ?1 that overlap [?2, ?3), or NULL.
-- The search is that of entries_overlapping.sql.
SELECT max(coalesce(e.rank, e.as_of))
FROM reaches AS r
CROSS JOIN current_entries AS e
    ON e.series = r.series AND e.reach = r.reach AND e.lo > ?2 - r.reach AND e.lo < ?3
WHERE r.series = ?1 AND e.hi > ?2
