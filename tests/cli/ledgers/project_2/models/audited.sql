{{ config(event_time='ordered_at', batch_size='day', end='2025-03-05') }}
select id, total, created_at as ordered_at from {{ source('raw', 'payments') }}
