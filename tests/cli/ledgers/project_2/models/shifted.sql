{{ config(event_time='ordered_at', batch_size='day', end='2025-03-04') }}
select id, datetime(created_at, '+1 hour') as ordered_at from {{ source('raw', 'rates') }}
