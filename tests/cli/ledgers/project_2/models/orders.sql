{{ config(event_time='ordered_at', batch_size='day', checksum=True, unique_key='total') }}
select id, total, created_at as ordered_at from {{ source('raw', 'orders') }}
