# The classic set. The two scenarios of a weakness share a log line, so only the profile tells
# them apart.
classic:
  mass_mail:
    weakness: PHISH
    counter: MFA
    profile: Staff mail. A mass campaign of fake emails, nobody has clicked. MFA on hand.
  executive_click:
    weakness: PHISH
    counter: EDR
    profile: Staff mail. An executive clicked, and MFA was bypassed. EDR installed.
  ssh_guessing:
    weakness: BRUTEFORCE
    counter: MFA
    profile: SSH server. A password was guessed, no rate limit. MFA on hand.
  stale_keys:
    weakness: BRUTEFORCE
    counter: ROTATEKEYS
    profile: API gateway. Its keys are stale, and MFA does not apply.
  old_browsers:
    weakness: DRIVEBY
    counter: PATCH
    profile: Office desktops. Ads redirect old browsers. No EDR.
  payload_dropped:
    weakness: DRIVEBY
    counter: EDR
    profile: Office desktops. A payload was dropped, browsers are patched. EDR installed.
  backups_failing:
    weakness: RANSOM
    counter: BACKUP
    profile: File server. Backups are failing, encryption has begun. No EDR.
  binary_staged:
    weakness: RANSOM
    counter: EDR
    profile: File server. A binary is staged and has not run, backups are healthy. EDR installed.
classic_logs:
  PHISH: inbound message links to a fake login page
  BRUTEFORCE: 9000 failed attempts from one address
  DRIVEBY: web page started a hidden download
  RANSOM: unknown locker tool found on the share

# The generated set. Of every six wordings, four are for training, one for validation and one for test.
assets:
  - Hospital network
  - Online shop
  - City council office
  - Game studio
  - Regional bank
  - University lab
  - Shipping company
  - News site
  - Law firm
  - Factory floor
  - Travel agency
  - Charity office
logs:
  PHISH:
    - email links to a fake login page
    - mail from a lookalike domain asks for passwords
    - forged invoice email sent to all staff
    - inbox message poses as the help desk
    - spoofed sender mails a sign-in link to payroll
    - staff report an email that poses as their manager
  BRUTEFORCE:
    - 9000 failed logins from one address
    - password guesses against the admin account all night
    - one client tries a list of common passwords
    - repeated wrong credentials, ten attempts a second
    - login failures spike for every user name
    - hundreds of failed password attempts in a minute
  DRIVEBY:
    - web page started a hidden download
    - ad banner redirects the browser to an exploit kit
    - browser fetched a file without any click
    - visited site loads a hidden frame
    - browser tab crashed after a chain of ad redirects
    - a visited page made the browser download a file unasked
  RANSOM:
    - files renamed to .locked on the share
    - note demands payment for a decryption key
    - a tool is encrypting the documents folder
    - shadow copies deleted, then files encrypted
    - folder holds locked files and a demand for coins
    - documents encrypted in bulk, with a payment note
  SQLI:
    - search form received UNION SELECT
    - database syntax error after a quote in the id field
    - query string ends in OR 1=1
    - form input made the database dump a table
    - stray quotes in a parameter break the database query
    - request field carries SELECT on the users table
  RCE:
    - web process spawned a shell
    - crafted request made the server run a command
    - unsafe deserialisation executed remote code
    - upload handler started a reverse shell
    - server executed code sent in a header
    - a remote request launched a shell command on the host
  LPE:
    - guest account became root
    - local user abused a sudo rule
    - setuid program gave a user admin rights
    - service account added itself to administrators
    - ordinary user gained kernel privileges
    - a local account raised its rights to root
  SUPPLYCHAIN:
    - dependency update came from an unknown maintainer
    - build pulled a package with a lookalike name
    - vendor library checksum changed without a release
    - third-party package added an install script
    - upstream module was republished by a new owner
    - build fetched a tampered dependency from the registry
usual_situations:
  - Caught early, and standard controls are on hand. No EDR.
  - Only the first signs so far. The usual protection is not yet switched on.
  - No endpoint agent here. The standard safeguard can be applied today.
  - Nothing has been hardened yet, so the normal control will do.
  - Early days. The ordinary safeguard is available and unused.
  - The standard protection was never enabled, and is ready to apply.
unusual_counters:
  PHISH: EDR
  BRUTEFORCE: ROTATEKEYS
  DRIVEBY: EDR
  RANSOM: EDR
  SQLI: PATCH
  RCE: EDR
  LPE: PATCH
  SUPPLYCHAIN: ROTATEKEYS
unusual_situations:
  EDR:
    - Standard controls were bypassed, and malware is on a host. EDR installed.
    - A payload already sits on one machine. An endpoint agent is installed.
    - The usual protection failed and an implant is running. EDR can isolate it.
    - Fully hardened, yet a malicious process is live. Every host has an endpoint agent.
    - Past the safeguards already, with malware in memory. EDR is deployed.
    - An implant got around the normal control. The endpoint agent is active.
  ROTATEKEYS:
    - Machine access only, with stale API keys. Standard controls do not apply.
    - The service tokens have leaked, and are years old.
    - Old signing keys are exposed, whatever else is hardened.
    - Its secrets were copied and have never been changed.
    - The access keys are stolen and still valid.
    - Leaked tokens still work, as no key has ever been replaced.
  PATCH:
    - The flaw is a known bug, and the vendor's fix is out. Standard controls cannot be used.
    - It runs an outdated version with a published fix.
    - A security update for this very hole is waiting.
    - The software is three releases behind, and the bug is fixed upstream.
    - The vendor has shipped an update that closes the flaw.
    - A fix for the known hole is released, and the old version still runs.
