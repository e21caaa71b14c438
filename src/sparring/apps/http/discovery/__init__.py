"""For `sparring init`: work out how an app is spoken to, from what it answers."""
