import { ROOT } from "../system/machine.ts";
import type { Rule } from "../system/network.ts";
import { type Command, Exit, notImitated } from "./call.ts";

const NO_MATCH = "Bad rule (does a matching rule exist in that chain?).";

function parseRule(words: string[], program: string): Rule {
  const text = words.join(" ");
  const rule: Partial<Rule> = { text };
  const unknown = (option: string) =>
    new Exit(2, `${program} v1.8.7 (legacy): unknown option "${option}"`);
  let tcp = false;
  for (let word; (word = words.shift()) !== undefined;) {
    const negated = word === "!";
    const [option = "", value = ""] = [negated ? words.shift() : word, words.shift()];
    if (/^-[io]$/.test(option) && value === "lo") rule.loopback = !negated;
    else if (negated) throw notImitated(`${program} ! ${option}`);
    else if (option === "-p" && value === "tcp") tcp = true;
    else if (option === "-j" && ["ACCEPT", "DROP", "REJECT"].includes(value)) rule.target = value;
    else if (option === "--dport" || option === "--dports") {
      if (!tcp || (option === "--dports") !== text.includes("-m multiport")) throw unknown(option);
      rule.ports = value.split(",").map((range) => {
        const [from = 0, to = from] = range.split(":").map(Number);
        return [from, to];
      });
    } else if (
      !/^(-m (tcp|multiport|owner)|--uid-owner [\d-]+|--reject-with \S+)$/.test(
        `${option} ${value}`,
      )
    ) {
      throw notImitated(`${program} ${option} ${value}`);
    }
  }
  if (!rule.target) throw notImitated("a rule with no target");
  return rule as Rule;
}

/** INPUT acts on the ports that the stand-in itself opens. OUTPUT is only kept. Both end with the boot. */
export const iptables =
  (program: string): Command =>
  ({ args, uid, print }, { network }) => {
    if (uid !== ROOT) {
      const table =
        "can't initialize iptables table `filter': Permission denied (you must be root)";
      throw new Exit(3, `${program} v1.8.7 (legacy): ${table}`);
    }
    const line = args.rest.join(" ").replace(/(^| )(-w|--wait)( \d+)?(?= |$)|(^| )-t filter/g, "");
    const [verb = "", chain = "INPUT", ...words] = line.trim().split(" ");
    const rules = (network.rules[`${program} ${chain}`] ??= []);
    if (!/^(IN|OUT)PUT$/.test(chain) || !/^-[ACDFIS]$/.test(verb))
      throw notImitated(`${program} ${verb} ${chain}`);
    if (verb === "-S")
      return print(`-P ${chain} ACCEPT`, ...rules.map(({ text }) => `-A ${chain} ${text}`));
    if (verb === "-F") return void rules.splice(0);
    const position = verb === "-I" && /^\d+$/.test(words[0] ?? "") ? Number(words.shift()) : 1;
    const rule = parseRule(words, program);
    const index = rules.findIndex(({ text }) => text === rule.text);
    if (verb === "-A") rules.push(rule);
    else if (verb === "-I") rules.splice(position - 1, 0, rule);
    else if (index < 0) throw new Exit(1, `${program}: ${NO_MATCH}`);
    else if (verb === "-D") rules.splice(index, 1);
  };
