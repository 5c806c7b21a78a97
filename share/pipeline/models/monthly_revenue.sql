{{ config(event_time='month', batch_size='month') }}
select date_trunc('month', day)::date as month, region, sum(revenue) as revenue
from {{ ref('daily_revenue') }}
group by all
