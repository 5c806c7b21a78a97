sources:
  - name: raw
    tables:
      - name: orders
        config: {event_time: created_at}
      - name: payments
        config: {event_time: paid_at}
