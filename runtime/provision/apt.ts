export * from "../../schemas/apt.ts";
