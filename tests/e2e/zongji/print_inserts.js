// Prints each row inserted on the server at the given mysql:// URL as a line of JSON.
import ZongJi from "@vlasky/zongji";

const url = new URL(process.argv[2]);
const zongji = new ZongJi({
  host: url.hostname,
  port: Number(url.port),
  user: url.username,
  password: url.password,
  allowPublicKeyRetrieval: true, // For caching_sha2_password without TLS, on loopback.
});
zongji.on("binlog", (event) => {
  if ("rows" in event) for (const row of event.rows) console.log(JSON.stringify(row));
});
zongji.start({ includeEvents: ["tablemap", "writerows"] });
