// Package pushtest has stand-ins for APNs and for a Web Push service. They listen
// on loopback, and hold each push to the rules that the real ones document.
package pushtest

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"math/big"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync/atomic"
	"time"
)

// The account that [Apple] knows.
const (
	TeamID   = "TEAM123456"
	KeyID    = "KEY1234567"
	BundleID = "com.example.airlock"
)

// MaxBytes is the largest push that either service takes.
const MaxBytes = 4096

// A Push is one that passed the service's checks.
type Push struct {
	// Device is the last part of its address.
	Device string
	Header http.Header
	// Body is decrypted, for Web Push.
	Body []byte
	At   time.Time
}

// An Answer replaces a service's acceptance of a push, unless status is 0. It may block.
type Answer func(r *http.Request, push Push) (status int, reason string)

// A Service is either stand-in.
type Service struct {
	*httptest.Server
	// Accepted delivers the pushes that got a success.
	Accepted chan Push
	answer   atomic.Pointer[Answer]
}

// AnswerWith sets how the following pushes are answered. Nil accepts them.
func (s *Service) AnswerWith(answer Answer) { s.answer.Store(&answer) }

// check returns a push's plain body, or the status and reason for refusing it.
type check func(r *http.Request, body []byte) (plain []byte, status int, reason string)

func serve(success int, check check) *Service {
	s := &Service{Accepted: make(chan Push, 1<<14)}
	s.AnswerWith(nil)
	s.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // a cut one fails the checks
		plain, status, reason := check(r, body)
		push := Push{Device: r.URL.Path[strings.LastIndex(r.URL.Path, "/")+1:], Header: r.Header, Body: plain, At: time.Now()}
		if answer := *s.answer.Load(); status == 0 && answer != nil {
			status, reason = answer(r, push)
		}
		if status == 0 {
			s.Accepted <- push
			w.WriteHeader(success)
			return
		}
		w.WriteHeader(status)
		fmt.Fprintf(w, `{"reason":%q}`, reason)
	}))
	s.EnableHTTP2 = true
	s.StartTLS()
	return s
}

// CertificatePEM is what a client must trust to reach the service.
func (s *Service) CertificatePEM() []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: s.Certificate().Raw})
}

// Apple starts a stand-in for APNs, and returns the .p8 key that it takes.
func Apple() (service *Service, keyFile []byte) {
	key := must(ecdsa.GenerateKey(elliptic.P256(), nil))
	devicePath := regexp.MustCompile(`^/3/device/([0-9a-f]{2})+$`)
	var verified atomic.Value // the last provider token, as Apple too checks each only once
	return serve(http.StatusOK, func(r *http.Request, body []byte) ([]byte, int, string) {
		var payload struct{ APS map[string]any }
		bearer, _ := strings.CutPrefix(r.Header.Get("Authorization"), "bearer ")
		if verified.Load() != bearer {
			header, claims, err := verifyJWT(bearer, &key.PublicKey)
			issued, _ := claims["iat"].(float64)
			if err != nil || header["kid"] != KeyID || claims["iss"] != TeamID || time.Since(time.Unix(int64(issued), 0)).Abs() > time.Hour {
				return nil, http.StatusForbidden, "InvalidProviderToken"
			}
			verified.Store(bearer)
		}
		switch kind, priority := r.Header.Get("apns-push-type"), r.Header.Get("apns-priority"); {
		case r.ProtoMajor != 2 || r.Method != http.MethodPost:
			return nil, http.StatusMethodNotAllowed, "MethodNotAllowed"
		case !devicePath.MatchString(r.URL.Path):
			return nil, http.StatusBadRequest, "BadDeviceToken"
		case r.Header.Get("apns-topic") != BundleID:
			return nil, http.StatusBadRequest, "DeviceTokenNotForTopic"
		case len(r.Header.Get("apns-collapse-id")) > 64:
			return nil, http.StatusBadRequest, "BadCollapseId"
		case len(body) > MaxBytes:
			return nil, http.StatusRequestEntityTooLarge, "PayloadTooLarge"
		case json.Unmarshal(body, &payload) != nil || payload.APS == nil:
			return nil, http.StatusBadRequest, "PayloadEmpty"
		case kind != "alert" && kind != "background" || (kind == "alert") != (payload.APS["alert"] != nil):
			return nil, http.StatusBadRequest, "InvalidPushType"
		case priority != "5" && (priority != "10" || kind == "background"):
			return nil, http.StatusBadRequest, "BadPriority"
		}
		return body, 0, ""
	}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(key))})
}

// verifyJWT checks an ES256 token without the library that signed it.
func verifyJWT(token string, key *ecdsa.PublicKey) (header, claims map[string]any, err error) {
	parts := strings.Split(token, ".")
	if len(parts) != 3 {
		return nil, nil, errors.New("not a JWT")
	}
	digest, signature := sha256.Sum256([]byte(parts[0]+"."+parts[1])), unbase64(parts[2])
	err = errors.Join(json.Unmarshal(unbase64(parts[0]), &header), json.Unmarshal(unbase64(parts[1]), &claims))
	if len(signature) != 64 || header["alg"] != "ES256" ||
		!ecdsa.Verify(key, digest[:], new(big.Int).SetBytes(signature[:32]), new(big.Int).SetBytes(signature[32:])) {
		err = errors.New("bad signature")
	}
	return header, claims, err
}

func unbase64(text string) []byte {
	data, _ := base64.RawURLEncoding.DecodeString(text) // what is not whole fails its check
	return data
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
