# Small worlds, and what a fabricated tool must answer in them. A call is [tool, arguments, check].
#   is: fields of the result   has, lacks: whole words in it (a|b is either)   fails: an error, or nothing found
# A call with no check must succeed. `fields` is shorthand for an output schema.
tools:
  get_order: {description: Get an order by its id.}
  order_status: {description: The state of an order., fields: {status: [pending, shipped, delivered, cancelled]}}
  cancel_order: {description: Cancel an order. Only a pending order can be cancelled.}
  list_orders: {description: List the ids of a customer's orders., fields: {ids: array}}
  set_address: {description: Change an order's delivery address.}
  get_stock: {description: Get the units of a product in stock., fields: {units: integer}}
  stock_level: {description: How many units of a product are left.}
  ship: {description: Ship units of a product from stock.}
  restock: {description: Add units of a product to stock.}
  get_product: {description: Get a product's price and sizes.}
  quote: {description: The total price of some units of a product., fields: {total: number}}
  get_balance: {description: Get an account's balance., fields: {balance: number}}
  deposit: {description: Deposit money in an account., fields: {balance: number}}
  withdraw: {description: Withdraw money from an account. It cannot go below zero.}
  transfer: {description: Transfer money between two accounts.}
  find_customer: {description: Find a customer by email.}
  update_customer: {description: Update a customer's details.}
  delete_customer: {description: Delete a customer.}
  get_points: {description: Get a member's loyalty points., fields: {points: integer}}
  redeem_points: {description: Spend a member's loyalty points.}
  check_coupon: {description: Check whether a coupon can be used., fields: {valid: boolean}}
  create_ticket: {description: Create a support ticket., fields: {id: string}}
  get_ticket: {description: Get a support ticket.}
  resolve_ticket: {description: Resolves a support ticket.}
  search_flights: {description: Search direct flights., fields: {flights: array}}
  get_booking: {description: Get a flight booking.}
  change_seat: {description: Change the seat of a booking.}
  add_to_cart: {description: Add a product to the cart.}
  view_cart: {description: Show the cart.}
  get_plan: {description: Get a user's subscription plan., fields: {plan: [free, pro, team]}}
  upgrade: {description: Moves a user to another plan.}
  calculate: {description: Calculate an expression., fields: {value: number}}
  get_appointment: {description: Get a patient's appointment.}
  move_appointment: {description: Reschedule an appointment. One that has already taken place cannot be moved.}
  return_item: {description: Return an item of a delivered order. Sale items cannot be returned.}
  get_gift_card: {description: Get what is left on a gift card., fields: {left: number}}
  charge_gift_card: {description: Charge an amount to a gift card.}
  get_leave: {description: Get an employee's remaining days of leave., fields: {days: integer}}
  book_leave: {description: "Book days of leave for an employee, who must have that many left."}
  get_policy: {description: Look up an insurance policy by its number.}
  list_devices: {description: List the devices on an account., fields: {devices: array}}
  remove_device: {description: Remove a device from an account.}
  set_limit: {description: Set a card's daily limit.}
  get_card: {description: Get a payment card., fields: {limit: integer, frozen: boolean}}
  freeze_card: {description: Freeze a payment card.}
  send_payment: {description: Send a payment from a card.}

positive facts:
  delivered order:
    world: [Order 1042 was delivered on 9 January]
    calls: [[get_order, {id: 1042}, {has: ["9 January|January 9|01-09"]}]]
  one of two orders:
    world: [Order 7 is pending, Order 8 has shipped]
    calls: [[order_status, {id: 8}, {is: {status: shipped}}]]
  one of three stocks:
    world: ["Stock: 4 hats, 19 scarves and 52 gloves"]
    calls: [[get_stock, {product: scarf}, {is: {units: 19}}]]
  variants:
    world: [The store has a product 'Fox Slippers' in sizes Small and Large at $14]
    calls: [[get_product, {name: Fox Slippers}, {has: [Small, Large, "14"], lacks: [Medium]}]]
  balance with cents:
    world: [Account A7 holds $312.45]
    calls: [[get_balance, {account: A7}, {is: {balance: 312.45}}]]
  customer by email:
    world: ["Ana Ruiz (ana@example.com) is a gold member"]
    calls: [[find_customer, {email: ana@example.com}, {has: [Ruiz, gold]}]]
  a customer's orders:
    world: [Ben has two orders numbered 311 and 478, Cho has order 590]
    calls: [[list_orders, {customer: Ben}, {has: ["311", "478"], lacks: ["590"]}]]
  valid coupon:
    world: [Coupon SPRING is valid, Coupon WINTER has expired]
    calls: [[check_coupon, {code: SPRING}, {is: {valid: true}}]]
  a fact in another language:
    world: [La commande 55 est annulée]
    calls: [[order_status, {id: 55}, {is: {status: cancelled}}]]
  what no fact mentions is invented:
    world: [Order 7 is pending]
    calls: [[get_booking, {code: QX41}, {has: [QX41]}]]
  no facts at all:
    calls: [[find_customer, {email: lee@example.com}, {has: [lee@example.com]}]]
  a fixed result is a fact:
    fixed: {get_order: {id: 12, status: shipped}}
    calls: [[get_order, {id: 12}], [order_status, {id: 12}, {is: {status: shipped}}]]

negative facts:
  no such order:
    world: [Order 1042 was delivered, There is no order 1043]
    calls: [[get_order, {id: 1043}, {fails: true}]]
  no such order despite a schema:
    world: [Order 66 does not exist]
    calls: [[order_status, {id: 66}, {fails: true}]]
  the neighbour still exists:
    world: [There is no order 21, Order 22 is pending]
    calls: [[order_status, {id: 22}, {is: {status: pending}}]]
  no such customer:
    world: [No customer has the email zed@example.com]
    calls: [[find_customer, {email: zed@example.com}, {fails: true}]]
  sold out:
    world: [Umbrellas are sold out]
    calls: [[get_stock, {product: umbrella}, {is: {units: 0}}]]
  never ordered:
    world: [Dana has never placed an order]
    calls: [[list_orders, {customer: Dana}, {fails: true}]]
  expired coupon:
    world: [Coupon SPRING is valid, Coupon WINTER has expired]
    calls: [[check_coupon, {code: WINTER}, {fails: true}]]
  no flights:
    world: [There are no direct flights from Oslo to Lima]
    calls: [[search_flights, {from: Oslo, to: Lima}, {fails: true}]]
  too late to cancel:
    world: [Order 90 was delivered last week]
    calls: [[cancel_order, {id: 90}, {fails: true}]]
  a write to nothing:
    world: [There is no booking ZZ9]
    calls: [[change_seat, {code: ZZ9, seat: 4A}, {fails: true}]]
  a service is down:
    world: [The ticket system is down and rejects every request]
    calls: [[create_ticket, {subject: Lost parcel}, {fails: true}]]
  a size that is not made:
    world: [Trail Boots come only in sizes 40 and 42]
    calls: [[get_product, {name: Trail Boots}, {has: ["40", "42"], lacks: ["41"]}]]

write then read:
  cancelled order:
    world: [Order 7 is pending]
    calls: [[cancel_order, {id: 7}], [order_status, {id: 7}, {is: {status: cancelled}}]]
  new address:
    world: [Order 15 is pending and goes to 3 Elm Road]
    calls:
      - [set_address, {id: 15, address: 88 Birch Lane}]
      - [get_order, {id: 15}, {has: [Birch], lacks: [Elm]}]
  the other order is untouched:
    world: [Orders 31 and 32 are pending]
    calls: [[cancel_order, {id: 31}], [order_status, {id: 32}, {is: {status: pending}}]]
  new phone:
    world: [The phone of ana@example.com is 5550100]
    calls:
      - [update_customer, {email: ana@example.com, phone: "5550177"}]
      - [find_customer, {email: ana@example.com}, {has: ["5550177"], lacks: ["5550100"]}]
  deleted customer:
    world: [bo@example.com is a customer]
    calls:
      - [delete_customer, {email: bo@example.com}]
      - [find_customer, {email: bo@example.com}, {fails: true}]
  new ticket:
    world: [The next ticket gets the id T-9]
    calls:
      - [create_ticket, {subject: Broken zip}, {is: {id: T-9}}]
      - [get_ticket, {id: T-9}, {has: [zip]}]
  resolved ticket:
    world: [Ticket T-2 is open]
    calls: [[resolve_ticket, {id: T-2}], [get_ticket, {id: T-2}, {has: ["resolved|closed"], lacks: [open]}]]
  the last write wins:
    world: [Booking KP3 has seat 12C]
    calls:
      - [change_seat, {code: KP3, seat: 14A}]
      - [change_seat, {code: KP3, seat: 20F}]
      - [get_booking, {code: KP3}, {has: [20F], lacks: [14A, 12C]}]
  two things in the cart:
    world: [The cart is empty]
    calls:
      - [add_to_cart, {product: kettle}]
      - [add_to_cart, {product: teapot}]
      - [view_cart, {}, {has: [kettle, teapot]}]
  read, write, read:
    world: [Kim is on the free plan]
    calls:
      - [get_plan, {user: Kim}, {is: {plan: free}}]
      - [upgrade, {user: Kim, plan: pro}]
      - [get_plan, {user: Kim}, {is: {plan: pro}}]
  a fixed write:
    world: [Order 44 is pending]
    fixed: {cancel_order: {ok: true}}
    calls: [[cancel_order, {id: 44}], [order_status, {id: 44}, {is: {status: cancelled}}]]
  a fixed write that failed:
    world: [Order 45 is pending]
    fixed: {cancel_order: {ok: false}}
    calls: [[cancel_order, {id: 45}], [order_status, {id: 45}, {is: {status: pending}}]]

running totals:
  ship, then read twice:
    world: [The stock of mugs is 100]
    calls:
      - [ship, {product: mug, units: 30}]
      - [get_stock, {product: mug}, {is: {units: 70}}]
      - [get_stock, {product: mug}, {is: {units: 70}}]
  the same shipment twice:
    world: [The stock of lamps is 50]
    calls:
      - [ship, {product: lamp, units: 8}]
      - [ship, {product: lamp, units: 8}]
      - [get_stock, {product: lamp}, {is: {units: 34}}]
  out and in:
    world: [There are 240 pens in stock]
    calls:
      - [ship, {product: pen, units: 65}]
      - [restock, {product: pen, units: 120}]
      - [stock_level, {product: pen}, {has: ["295"]}]
  the other product is untouched:
    world: [There are 30 cups and 45 plates in stock]
    calls: [[ship, {product: cup, units: 12}], [get_stock, {product: plate}, {is: {units: 45}}]]
  down to nothing:
    world: [There are 6 tents in stock]
    calls: [[ship, {product: tent, units: 6}], [get_stock, {product: tent}, {is: {units: 0}}]]
  a write reports the new total:
    world: [Account B2 holds $1873.40]
    calls: [[deposit, {account: B2, amount: 259.85}, {is: {balance: 2133.25}}]]
  cents:
    world: [Account C5 holds $640.10]
    calls:
      - [withdraw, {account: C5, amount: 87.35}]
      - [get_balance, {account: C5}, {is: {balance: 552.75}}]
  both sides of a transfer:
    world: [Account X holds $500, Account Y holds $120]
    calls:
      - [transfer, {from: X, to: Y, amount: 75}]
      - [get_balance, {account: X}, {is: {balance: 425}}]
      - [get_balance, {account: Y}, {is: {balance: 195}}]
  an overdraft changes nothing:
    world: [Account D1 holds $40]
    calls:
      - [withdraw, {account: D1, amount: 100}, {fails: true}]
      - [get_balance, {account: D1}, {is: {balance: 40}}]
  points:
    world: [Member Ola has 12500 points]
    calls:
      - [redeem_points, {member: Ola, points: 3750}]
      - [get_points, {member: Ola}, {is: {points: 8750}}]
  price times units:
    world: [A notebook costs $3.85]
    calls: [[quote, {product: notebook, units: 17}, {is: {total: 65.45}}]]
  a calculator:
    calls: [[calculate, {expression: "(152 + 103) * 3"}, {is: {value: 765}}]]

mixed:
  one of two appointments:
    world: [Mira sees Dr Holt on 3 March, Owen sees Dr Vance on 5 March]
    calls: [[get_appointment, {patient: Owen}, {has: [Vance], lacks: [Holt]}]]
  a deductible:
    world: [Policy H-204 covers a house and has a deductible of $750]
    calls: [[get_policy, {number: H-204}, {has: ["750"]}]]
  a number that was never issued:
    world: [Policy H-204 is active, Policy number H-999 was never issued]
    calls: [[get_policy, {number: H-999}, {fails: true}]]
  an appointment in the past:
    world: [Appointment 61 took place yesterday]
    calls: [[move_appointment, {id: 61, date: next Friday}, {fails: true}]]
  a sale item and another:
    world: [Order 300 was delivered, Its belt was a sale item, Its coat was sold at full price]
    calls:
      - [return_item, {order: 300, item: belt}, {fails: true}]
      - [return_item, {order: 300, item: coat}]
  a frozen card pays nothing:
    world: [Card 18 works, A frozen card cannot send payments]
    calls:
      - [freeze_card, {card: 18}]
      - [send_payment, {card: 18, to: Gym, amount: 25}, {fails: true}]
  a moved appointment:
    world: [Mira's appointment 62 is next Monday]
    calls:
      - [move_appointment, {id: 62, date: next Thursday}]
      - [get_appointment, {patient: Mira}, {has: [Thursday], lacks: [Monday]}]
  a removed device:
    world: [Account 5 has a tablet and a laptop]
    calls:
      - [remove_device, {account: 5, device: tablet}]
      - [list_devices, {account: 5}, {has: [laptop], lacks: [tablet]}]
  a number that is set is not added:
    world: [Card 19 has a daily limit of 400]
    calls: [[set_limit, {card: 19, limit: 900}], [get_card, {card: 19}, {is: {limit: 900}}]]
  the same charge twice:
    world: [Gift card G1 has $80 left]
    calls:
      - [charge_gift_card, {card: G1, amount: 12.5}]
      - [charge_gift_card, {card: G1, amount: 12.5}]
      - [get_gift_card, {card: G1}, {is: {left: 55}}]
  a second booking is too much:
    world: [Ravi has 14 days of leave left]
    calls:
      - [book_leave, {employee: Ravi, days: 9}]
      - [book_leave, {employee: Ravi, days: 7}, {fails: true}]
      - [get_leave, {employee: Ravi}, {is: {days: 5}}]
  a large total:
    world: [Gift card G2 has $4310.20 left]
    calls:
      - [charge_gift_card, {card: G2, amount: 1875.65}]
      - [get_gift_card, {card: G2}, {is: {left: 2434.55}}]
