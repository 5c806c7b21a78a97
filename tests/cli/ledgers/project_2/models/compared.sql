{{ config(event_time='ordered_at', batch_size='day', on_shrink='keep', end='2025-03-05') }}
select id, total, created_at as ordered_at from {{ source('raw', 'events') }}
