tokens:
  emulated-token: { login: shop, scopes: [repo] }
github:
  users:
    - login: shop
  repos:
    - { owner: shop, name: site }
