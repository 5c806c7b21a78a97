{{ config(event_time='ordered_at', batch_size='day', end='2025-03-04') }}
select id, total * 2 as total, created_at as ordered_at from {{ source('raw', 'rates') }}
