name: shop
profile: shop
vars: {region: eu, shop: {days: 3}}
