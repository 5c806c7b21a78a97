{{ config(event_time='ordered_at', batch_size='day', reconcile='rows') }}
select date(ordered_at) || ' 00:00:00' as ordered_at, sum(total) as total from {{ ref('orders') }} group by 1
