package connect

import (
	"cmp"
	"context"
	"errors"
	"net"
	"os"
	"strconv"
	"strings"
	"time"

	"terraform-provider-postgresql/internal/ir"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/feature/rds/auth"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/jackc/pgx/v5/pgconn"
)

// RDSLogin signs an IAM token for RDS or Aurora. The AWS SDK supplies its usual default for each empty field.
type RDSLogin struct {
	Profile, Region, RoleARN string
	// Endpoint is the server's own host and port, where the connection goes to a tunnel or an alias.
	Endpoint    string
	ConfigFiles []string

	config lazy[*aws.Config]
}

// Argument names the provider argument that turns this login on.
func (*RDSLogin) Argument() string { return "aws_rds_iam_auth" }

func (*RDSLogin) ifRefused() string {
	return "check that the role holds rds_iam, that IAM allows rds-db:connect for it, and the region. " +
		"Behind a DNS alias or a tunnel of your own, set aws_rds_iam_endpoint. A replication connection needs rds.iam_auth_for_replication"
}

var regionInHost = ir.LazyRegexp(`\.([a-z]+(?:-[a-z]+)+-\d+)\.rds\.amazonaws\.com|\.rds\.(cn-[a-z]+-\d+)\.amazonaws\.com`)

func (r *RDSLogin) password(ctx context.Context, conn *pgconn.Config) (string, error) {
	endpoint := strings.ToLower(cmp.Or(r.Endpoint, conn.Host))
	if _, _, err := net.SplitHostPort(endpoint); err != nil {
		endpoint = net.JoinHostPort(endpoint, strconv.Itoa(int(conn.Port)))
	}
	// A token works only in the server's region, so a region in the host name takes precedence over AWS_REGION.
	region := r.Region
	if match := regionInHost().FindStringSubmatch(endpoint); match != nil {
		region = cmp.Or(region, match[1], match[2])
	}
	const remedy = "check the AWS credentials where Terraform runs, aws_rds_iam_profile, aws_rds_iam_provider_role_arn and aws_shared_config_files"
	loaded, err := r.config.get(func() (*aws.Config, error) { return r.load(ctx, region) })
	if err != nil {
		return "", noToken(r, err, remedy)
	}
	if loaded.Region == "" {
		return "", noToken(r, errors.New("the region is not known"), "set aws_rds_iam_region or AWS_REGION")
	}
	token, err := auth.BuildAuthToken(ctx, endpoint, loaded.Region, conn.User, loaded.Credentials)
	if err != nil && strings.Contains(err.Error(), "parse failed of process output") {
		// The SDK's error quotes all of the output, keys included.
		return "", noToken(r, errors.New("the output of the profile's credential_process is not valid"), "have it print the credentials' JSON and nothing else")
	}
	if err != nil {
		return "", noToken(r, err, remedy)
	}
	return token, nil
}

// renewEarly keeps credentials from expiring between the signing of a token and the login.
func renewEarly(options *aws.CredentialsCacheOptions) { options.ExpiryWindow = time.Minute }

// atConfiguredEndpoint points an STS client at AWS_ENDPOINT_URL. The SDK creates the clients for a profile's role and for
// a web identity before it reads that variable, so they would call the public STS.
func atConfiguredEndpoint(client *sts.Client) *sts.Client {
	options, endpoint := client.Options(), variable("AWS_ENDPOINT_URL")
	ignored := strings.EqualFold(variable("AWS_IGNORE_CONFIGURED_ENDPOINT_URLS"), "true")
	if options.BaseEndpoint != nil || endpoint == "" || ignored {
		return client
	}
	options.BaseEndpoint = &endpoint
	return sts.New(options)
}

func (r *RDSLogin) load(ctx context.Context, region string) (*aws.Config, error) {
	options := []func(*config.LoadOptions) error{
		config.WithRegion(region), config.WithSharedConfigProfile(r.Profile), config.WithCredentialsCacheOptions(renewEarly),
		config.WithAssumeRoleCredentialOptions(func(role *stscreds.AssumeRoleOptions) {
			if client, ok := role.Client.(*sts.Client); ok {
				role.Client = atConfiguredEndpoint(client)
			}
		}),
		config.WithWebIdentityRoleCredentialOptions(func(role *stscreds.WebIdentityRoleOptions) {
			if client, ok := role.Client.(*sts.Client); ok {
				role.Client = atConfiguredEndpoint(client)
			}
		}),
	}
	if len(r.ConfigFiles) > 0 {
		var files []string
		for _, file := range r.ConfigFiles {
			// The SDK would silently ignore a missing file.
			if _, err := os.Stat(expandHome(file)); err != nil {
				return nil, err
			}
			files = append(files, expandHome(file))
		}
		options = append(options, config.WithSharedConfigFiles(files))
		if r.Profile == "" {
			// Otherwise the environment variables and the default credentials file would take precedence over these files.
			options = append(options, config.WithSharedConfigProfile("default"), config.WithSharedCredentialsFiles([]string{}))
		}
	}
	loaded, err := config.LoadDefaultConfig(ctx, options...)
	if err != nil {
		return nil, err
	}
	if r.RoleARN != "" {
		role := stscreds.NewAssumeRoleProvider(sts.NewFromConfig(loaded), r.RoleARN, func(options *stscreds.AssumeRoleOptions) {
			options.RoleSessionName = applicationName
		})
		loaded.Credentials = aws.NewCredentialsCache(role, renewEarly)
	}
	return &loaded, nil
}
