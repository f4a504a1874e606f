// An application as Searchkit's guide would have it. Usage: node search.cjs HOST INDEX QUERY
const Searchkit = require("searchkit").default;

const [host, indexName, query] = process.argv.slice(2);
const client = new Searchkit({
  connection: { host },
  search_settings: {
    search_attributes: [{ field: "title", weight: 2 }, "text"],
    result_attributes: ["title"],
    highlight_attributes: ["title"],
    snippet_attributes: ["text:100"],
    facet_attributes: [{ attribute: "kind", field: "kind.keyword", type: "string" }],
  },
});
const params = { query, facets: ["kind"], highlightPreTag: "<mark>", highlightPostTag: "</mark>" };
client.handleInstantSearchRequests([{ indexName, params }]).then((reply) => console.log(JSON.stringify(reply)));
