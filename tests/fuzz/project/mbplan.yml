# Tracked models, with names that look like selectors.
models:
  2024+: {begin: 2025-03-01, batch_size: day, tags: [odd]}
  a b,c: {begin: 2025-03-01, batch_size: day, depends_on: [2024+]}
  café*: {begin: 2025-03-01, batch_size: hour, tags: [odd, nightly]}
