name: shop
profile: shop

models:
  shop:
    orders:
      +begin: '2025-03-01'    # ./prepare sets this to ten days ago
    daily_revenue:
      +begin: '2025-03-01'

flags:
  send_anonymous_usage_stats: false
