{{ config(materialized='incremental', incremental_strategy='microbatch', event_time='ordered_at', begin='2025-03-01', batch_size='day', checksum=True, unique_key='total') }}
select id, total, created_at as ordered_at from {{ source('raw', 'orders') }}
