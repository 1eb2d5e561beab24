package secure

import (
	"fmt"
	"regexp"
	"strings"
)

const (
	unknownService = "KDC_ERR_S_PRINCIPAL_UNKNOWN"
	wrongKey       = "the keytab's key is not the one that the KDC holds: export the keytab again"
	wrongClock     = "this machine's clock and the KDC's differ too much: set the clocks"
	noKDC          = "no KDC answers: check the realm's kdc lines in krb5.conf"
)

// causes are found by their text, since gokrb5 flattens its errors. The first match wins.
var causes = []struct{ sign, meaning string }{
	{"KDC_ERR_C_PRINCIPAL_UNKNOWN", "the KDC does not know this principal"},
	{unknownService, "the KDC does not know this service: the site files must name the host as its principal does"},
	{"KDC_ERR_CLIENT_REVOKED", "the KDC has locked or disabled this principal"},
	{"KDC_ERR_NAME_EXP", "this principal has expired"},
	{"KDC_ERR_KEY_EXPIRED", "this principal's key has expired: export the keytab again"},
	{"KDC_ERR_ETYPE_NOSUPP", "the KDC has no AES key in common with Understudy"},
	{"KRB_AP_ERR_SKEW", wrongClock},
	{"clock skew", wrongClock},
	{"KDC_ERR_PREAUTH_FAILED", wrongKey},
	{"Decrypting_Error", wrongKey},
	{"Networking_Error", noKDC},
	{"defined KDCs", noKDC},
}

// wrapping is the part of gokrb5's errors that only says which of its layers they passed.
var wrapping = regexp.MustCompile(`^.*(KRB Error: \(\d+\) |_REQ to KDC: |encrypted part: )`)

// explain puts the cause of a failed exchange with the KDC first, and in plain words.
func explain(err error) error {
	for _, cause := range causes {
		if strings.Contains(err.Error(), cause.sign) {
			return fmt.Errorf("%s (%s)", cause.meaning, wrapping.ReplaceAllString(err.Error(), ""))
		}
	}
	return err
}

func isUnknownService(err error) bool { return strings.Contains(err.Error(), unknownService) }
