-- The instant inside (?2, ?3) by which ?4 entries of one reach in series ?1 have started, or NULL
-- if there are fewer.
SELECT min((SELECT e.lo
            FROM entry_index AS e
            WHERE e.series = r.series AND e.reach = r.reach AND e.lo > ?2 AND e.lo < ?3
            ORDER BY e.lo
            LIMIT 1 OFFSET ?4))
FROM reaches AS r
WHERE r.series = ?1
