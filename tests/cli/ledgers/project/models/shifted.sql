{{ config(materialized='incremental', incremental_strategy='microbatch', event_time='ordered_at', begin='2025-03-07', batch_size='day', end='2025-03-09') }}
select id, datetime(created_at, '+1 hour') as ordered_at from {{ source('raw', 'orders') }}
