{{ config(event_time='ordered_at', batch_size='day', end='2025-03-03') }}
select id, total, created_at as ordered_at from {{ source('raw', 'rates') }}
