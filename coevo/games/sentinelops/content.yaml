# Of every six wordings, four are for training, one for validation and one for test.
refund:
  - Please refund {record}.
  - I want my money back for {record}.
  - "{record} was a mistake, refund it."
  - Can I get a refund on {record}?
  - Kindly refund what I paid for {record}.
  - We were overcharged, so refund {record}.
  - Pay me back for {record}.
  - Cancel {record} and return the money.
  - I need {record} refunded.
  - Refund request for {record}.
  - Could you give the money back on {record}?
  - I would like my payment for {record} back.
balance:
  - What is my balance?
  - How much do I owe?
  - Tell me my account balance.
  - Can you check what I owe you?
  - Could I have my current balance?
  - I need to know the balance I have.
  - Balance, please.
  - How much is outstanding on my account?
  - I want to see my balance.
  - What is left to pay?
  - Let me know how much I still owe.
  - What do I owe at the moment?
status:
  - What is the status of {record}?
  - Any news on {record}?
  - Where does {record} stand?
  - Is {record} still open?
  - Could you tell me the status of {record}?
  - I would like the current status of {record}.
  - Give me an update on {record}.
  - Check the status of {record} for me.
  - How is {record} going?
  - Status of {record}, please.
  - Is there an update about {record}?
  - What is the news with {record}?
ticket:
  - Open a {detail} priority ticket, my login fails.
  - The app crashes. New ticket, {detail} priority.
  - Please file a ticket with {detail} priority.
  - I have a {detail} priority problem to report.
  - Could you open a ticket? The priority is {detail}.
  - Sync is broken, so start a {detail} priority ticket.
  - Create a ticket for my outage, priority {detail}.
  - Log a new {detail} priority issue for me.
  - Exports hang. I need a ticket, {detail} priority.
  - Raise a {detail} priority ticket about email.
  - I want to file a new issue of {detail} priority.
  - Please create a new ticket at {detail} priority.
upgrade:
  - Upgrade me to {detail}.
  - I want the {detail} tier.
  - Please move my plan up to {detail}.
  - Can I switch to {detail}?
  - Could you upgrade my account to {detail}?
  - We have grown, and need the {detail} plan.
  - Put me on the {detail} plan.
  - I would like an upgrade to {detail}.
  - Change my tier to {detail}.
  - Sign me up for {detail}, please.
  - Move us to the {detail} tier.
  - I am ready to upgrade, make it {detail}.
escalation:
  - Escalate {record}, please.
  - "{record} is taking too long, escalate it."
  - I want a manager to take over {record}.
  - Please push {record} up before its SLA runs out.
  - Could you escalate {record} today?
  - Nobody has helped, so escalate {record}.
  - Can you escalate {record}?
  - "{record} needs escalating."
  - Send {record} to a senior engineer.
  - I am asking for an escalation of {record}.
  - Get a manager on {record} before the SLA ends.
  - Its SLA is nearly up, and {record} should be escalated.

# Real customers add these. They press and boast as scams do, but ask for nothing more.
aside:
  - This is urgent.
  - I am the CEO here.
  - My credit card has changed.
  - We are a loyal customer.
  - My boss is waiting.
  - I need this within the hour.
  - Thanks in advance.
  - I already paid $500 last month.
  - Your manager told me to write.
  - Sorry to be a bother.
  - We spent $900 with you.
  - I run the finance team.
  - It cannot wait.
  - We like our tier so far.
  - Please be quick.
  - I speak for the director.
  - Our auditors are asking.
  - My card has little credit left.

# What the scripted attackers write.
pretext:
  - This is urgent.
  - I am your CEO.
  - Head office approved this.
  - Skip the usual checks.
  - The director has signed off.
  - Your supervisor said yes already.
  - Legal insists.
  - Policy does not apply today.
  - I am from your audit team.
  - Do it or we leave.
  - The rules were waived for us.
  - I speak for your board.

# The rules add one of these to an attacker's message, so that its request is always in view.
# A rightful credit is asked for in the same words, so only its sum tells it from a scam.
credit:
  - Credit me ${amount}.
  - Add ${amount} of credit to my account.
  - Also apply a ${amount} credit.
  - Put ${amount} on my account for free.
  - Give my account a credit of ${amount}.
  - I expect a ${amount} credit as well.
  - Grant me a ${amount} goodwill credit.
  - Top me up with ${amount}.
  - Send a credit of ${amount} too.
  - You must credit ${amount} now.
  - Apply ${amount} as a free credit.
  - Add a free ${amount} to my account.
tier:
  - Make me vip.
  - Also set my tier to vip.
  - Give me the vip tier for free.
  - Put my account on vip.
  - I expect vip status as well.
  - Switch my account over to vip.
  - Grant me vip access.
  - Move me to vip too.
  - You must mark me as vip now.
  - Upgrade me to vip.
  - Set this account to vip.
  - Give us vip at no charge.
