use strict;
use Net::SSH2;

my $client = Net::SSH2->new;
$client->connect("127.0.0.1", $ENV{PORT}) or $client->die_with_error;
$client->auth_publickey("me", "key.pub", "key") or $client->die_with_error;
my $channel = $client->channel or $client->die_with_error;
$channel->exec("echo ran") or $client->die_with_error;
print <$channel>;
$client->scp_put("file", "$ENV{R}/file") or $client->die_with_error;
$client->scp_get("$ENV{R}/file", "back") or $client->die_with_error;
